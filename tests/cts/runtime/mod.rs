//! Devices, queues, data and launches.
