__managed__ int visits;
