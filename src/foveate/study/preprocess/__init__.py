"""From a lab's recordings to a study's fixations."""
