"""Every chart, made once for the dashboard, reports, notebooks and files."""
