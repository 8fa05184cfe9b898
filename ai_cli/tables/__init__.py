"""SQL over CSV, JSON, Parquet and log files. Only `database.py` imports DuckDB."""
