// Lets a test outside the project import the package that is installed in it.

export * from "mantlet";
