/* What this process uses of the machine. A figure that the system does not give is 0. */
#ifndef SERVICE_TELEMETRY_PROCESS_H
#define SERVICE_TELEMETRY_PROCESS_H

typedef struct process_usage {
    double cpu_seconds;
    double resident_bytes;
    double open_descriptors;
    double max_descriptors;
    double start_time_seconds; /* since 1970 */
} process_usage;

process_usage process_measure(void);

#endif
