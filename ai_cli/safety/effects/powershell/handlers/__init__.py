"""The cmdlets whose effects take more than a description to tell."""
