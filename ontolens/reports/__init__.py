"""Self-contained HTML reports, with figures and tables fit for a paper."""
