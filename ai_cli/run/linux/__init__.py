"""The watcher and the sandbox. Imported only on Linux."""
