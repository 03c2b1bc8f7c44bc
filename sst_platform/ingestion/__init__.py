"""Plans, slices and checks each region's days."""
