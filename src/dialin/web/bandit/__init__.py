"""A/B tests over HTTP: the site's calls, its script and the dashboard."""
