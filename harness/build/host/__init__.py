"""Programs that run where they lie: executables, commands and toolchains."""
