"""What joins readers, models and files into the jobs that users run."""
