# The recipe reads only files, so it needs no connection.
connections: {}
