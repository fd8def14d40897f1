"""Evidence for a link from paths and similarities, and a combination learned on hidden links."""
