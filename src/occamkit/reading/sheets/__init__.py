"""Sheets on which people label a few rows of a table, and the plans that chose those rows."""
