"""The web app: sign-off, review and findings."""
