"""What every other folder uses: errors, settings, progress, files and downloads."""
