"""The HTML report: one offline file with no scripts."""
