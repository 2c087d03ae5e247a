"""What `import svgarden` exports."""
