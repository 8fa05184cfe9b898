"""What every package uses: records, errors, our folders, and the cache of compiled data."""
