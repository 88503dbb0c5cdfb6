"""The networks of Kell et al. (2018), Thompson et al. (2019) and Vogelsang et al."""
