// SQLite keeps count of its file locks in memory. A child that inherited an open database would
// believe that it held them, even through a new connection, and could corrupt the file. Nor can two
// processes share a connection to PostgreSQL. So a front end whose application forks has every
// database closed meanwhile. Each reopens at its next use.

#pragma once

namespace mantlet::store {

// Waits for the transactions in progress, and holds back new ones.
void before_fork();
// In both processes, on the thread that forked.
void after_fork();

}  // namespace mantlet::store
