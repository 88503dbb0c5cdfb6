"""The command line. Its modules import torch and xarray only inside the commands."""
