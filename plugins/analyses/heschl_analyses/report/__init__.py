"""What goes into a paper: figures, a table, the methods and the references."""
