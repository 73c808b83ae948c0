"""The laboratory's day: products of several analytes, and batches of routine scans."""
