name: processes
