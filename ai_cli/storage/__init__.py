"""Data that is kept between sessions. Secrets are masked before they are stored."""
