"""What lasts from session to session. Secrets are masked before they are stored."""
