"""The manual. Its built pages are what F1 opens."""
