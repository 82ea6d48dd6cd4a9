//! Reads the text of web pages, PDF, Word, Excel and e-mail files.
