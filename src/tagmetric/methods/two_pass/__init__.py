"""2PKNN (Verma and Jawahar 2012): a vote of each word's nearest carriers."""
