"""What the pages and routes of studies and of A/B tests share."""
