"""The warehouse's assets, job and sensor."""
