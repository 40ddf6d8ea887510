"""From losses to claims: ``Table``, then ``Terms``, then ``limits``, then ``Claim``.

Nothing here knows of files, of flags, or of how a claim is worded.
"""
