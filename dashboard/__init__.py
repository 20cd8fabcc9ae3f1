"""The Streamlit app. It draws what the laboratory returns and computes nothing itself."""
