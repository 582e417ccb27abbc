"""The audit, influence, reasons, drift, advice and the report."""
