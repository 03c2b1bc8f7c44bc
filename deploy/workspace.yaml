load_from:
  - grpc_server: { location_name: mlb, host: mlb, port: 4000 }
  - grpc_server: { location_name: sst, host: sst, port: 4000 }
  - grpc_server: { location_name: warehouse, host: warehouse, port: 4000 }
