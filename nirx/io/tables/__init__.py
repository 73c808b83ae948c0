"""Tables as people save them, in text files and workbooks."""
