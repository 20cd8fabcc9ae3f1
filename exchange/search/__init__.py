"""The exact best trade of any utility trader against any maker, found by search.

`line` solves for one number of shares, and `many_bands` for a vector. Makers meet both through
`curves`, and traders through `preferences`.
"""
