"""The equations: functions on NumPy arrays that know no labels. A row is a spectrum."""
