Details = details = None
