"""SAR chips, read as amplitudes."""
