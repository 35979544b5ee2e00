; Inno Setup's recipe for the Windows installer. bundle.py passes the version.
[Setup]
AppName=Convas
AppVersion={#Version}
DefaultDirName={autopf}\Convas
DisableProgramGroupPage=yes
PrivilegesRequired=lowest
ChangesAssociations=yes
ArchitecturesInstallIn64BitMode=x64compatible
SourceDir=..\..
LicenseFile=LICENSE
OutputDir=dist
OutputBaseFilename=convas-{#Version}-windows

[Files]
Source: "dist\convas\*"; DestDir: "{app}"; Flags: recursesubdirs

[Icons]
Name: "{autoprograms}\Convas"; Filename: "{app}\convas-window.exe"

[Registry]
Root: HKA; Subkey: "Software\Classes\.convas"; ValueType: string; ValueData: "Convas.Project"; Flags: uninsdeletekey
Root: HKA; Subkey: "Software\Classes\Convas.Project"; ValueType: string; ValueData: "Convas project"; Flags: uninsdeletekey
Root: HKA; Subkey: "Software\Classes\Convas.Project\shell\open\command"; ValueType: string; ValueData: """{app}\convas-window.exe"" ""%1"""
