"""Files and frames become one typed table: reading, column roles, conversion and splits."""
