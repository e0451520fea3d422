"""Reading judgments files, and telling their new rows from known ones. Nothing here touches a collection."""
