#!/bin/sh
# Gives this user a menu entry for the Convas in this folder, and opens .convas files with it.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
share=${XDG_DATA_HOME:-$HOME/.local/share}
mkdir -p "$share/applications" "$share/mime/packages"

cat > "$share/applications/convas.desktop" <<END
[Desktop Entry]
Type=Application
Name=Convas
Comment=Build, train and export neural networks
Exec="$here/convas-window" %f
Icon=$here/_internal/resources/icons/convas.svg
MimeType=application/x-convas;
Categories=Education;Science;
END

cat > "$share/mime/packages/convas.xml" <<END
<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-convas">
    <comment>Convas project</comment>
    <glob pattern="*.convas"/>
  </mime-type>
</mime-info>
END

if command -v update-mime-database >/dev/null; then update-mime-database "$share/mime"; fi
if command -v update-desktop-database >/dev/null; then update-desktop-database "$share/applications"; fi
echo "Convas is now in your applications menu."
