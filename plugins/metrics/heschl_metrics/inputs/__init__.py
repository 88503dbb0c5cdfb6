"""Checking, pairing and centring the arrays that a metric is given."""
