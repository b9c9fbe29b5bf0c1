"""Mappings, which describe a tracker's table as data. `readers.mapping` reads a file by one."""
