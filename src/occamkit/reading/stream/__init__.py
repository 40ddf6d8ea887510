"""Reading a table that is larger than memory.

The first rows are read like any table, and settle a plan. Shards of rows are then scored by that
plan, anywhere, and their losses go to a spool on disk.
"""
