"""Signs in a table's columns that its rows are not independent draws from what will be met.

No bound rests on these. Each test is set to fire on about one sound table in a thousand, since a
refusal that is common gets waived without thought.
"""
