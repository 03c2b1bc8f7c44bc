"""The report page: the contents of the store and the warehouse, as one offline HTML file."""
