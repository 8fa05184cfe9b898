"""PowerShell's quoting, its start, and the bridge to its own parser."""
