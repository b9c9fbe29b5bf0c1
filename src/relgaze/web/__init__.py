"""Pages that are served to a browser. Each application builds on `application` and `server`."""
